tbreak gdb_optimised.tl:8
run
print y
print k
tbreak gdb_optimised.tl:17
continue
print y
print slope
