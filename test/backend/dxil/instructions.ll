; Every instruction and kind of constant comes back from LLVM's own reader as it was written.
; RUN: tfcc %s -enable-16bit-types -Fo %t.dxil && %read-back %t.dxil
; RUN: grep '^[ @]' %t.dxil.ll | sed 's/ #[0-9]*$//' | diff - <(grep '^[ @]' %s)
@table = internal constant [3 x float] [float 1.000000e+00, float 0x7FF8000000000000, float 0.000000e+00], align 4
@lock = addrspace(3) global i32 undef, align 4

define void @main() "hlsl.numthreads"="64,1,1" {
  %1 = alloca [4 x float], align 4
  %2 = call i32 @dx.op.groupId.i32(i32 94, i32 0)
  %3 = add i32 %2, -7
  %4 = sub i32 %2, -7
  %5 = mul i32 %2, -7
  %6 = udiv i32 %2, -7
  %7 = sdiv i32 %2, -7
  %8 = urem i32 %2, -7
  %9 = srem i32 %2, -7
  %10 = shl i32 %2, 3
  %11 = lshr i32 %2, 3
  %12 = ashr i32 %2, 3
  %13 = and i32 %2, -7
  %14 = or i32 %2, -7
  %15 = xor i32 %2, -7
  %16 = sext i32 %2 to i64
  %17 = zext i32 %2 to i64
  %18 = xor i64 %16, -9223372036854775808
  %19 = trunc i32 %2 to i16
  %20 = uitofp i32 %2 to float
  %21 = sitofp i16 %19 to half
  %22 = fptoui float %20 to i32
  %23 = fptosi float %20 to i32
  %24 = fpext float %20 to double
  %25 = fptrunc float %20 to half
  %26 = bitcast float %20 to i32
  %27 = fadd float %20, -0.000000e+00
  %28 = fsub float %20, -0.000000e+00
  %29 = fmul float %20, -0.000000e+00
  %30 = fdiv float %20, -0.000000e+00
  %31 = frem float %20, -0.000000e+00
  %32 = fmul fast double %24, 2.500000e-01
  %33 = icmp sle i32 %2, 0
  %34 = fcmp uno float %20, 0.000000e+00
  %35 = select i1 %33, i1 true, i1 false
  %36 = getelementptr inbounds [4 x float], ptr %1, i32 0, i32 %2
  %37 = getelementptr [3 x float], ptr @table, i32 0, i32 %2
  %38 = load float, ptr %37, align 4
  store float %38, ptr %36, align 4
  %39 = atomicrmw umax ptr addrspace(3) @lock, i32 %2 seq_cst, align 4
  %40 = cmpxchg ptr addrspace(3) @lock, i32 0, i32 %2 seq_cst seq_cst, align 4
  %41 = extractvalue { i32, i1 } %40, 1
  switch i32 %2, label %42 [
    i32 -3, label %45
  ]
42:
  %43 = phi i32 [ 1, %0 ], [ %44, %42 ]
  %44 = add i32 %43, %43
  br i1 %33, label %42, label %45
45:
  ret void
}

declare i32 @dx.op.groupId.i32(i32, i32)
