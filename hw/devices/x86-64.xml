<!-- Any 64-bit x86 CPU. -->
<cpu architecture="x86_64" simd="sse2"/>
