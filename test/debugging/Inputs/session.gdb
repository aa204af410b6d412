set breakpoint pending on
tbreak gdb.tl:8
run
print y
next
print z[1][1]
tbreak loss.pullback
continue
tbreak gdb.tl:7
continue
print d_y
next
print d_x
