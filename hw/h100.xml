<!-- Any 64-bit x86 machine with one NVIDIA H100. -->
<platform>
  <node>
    <cpu extends="devices/x86-64" simd="sse2 avx2 avx512"/>
    <gpu extends="devices/h100-sxm"/>
  </node>
  <compiler language="cuda" command="nvcc"/>
</platform>
