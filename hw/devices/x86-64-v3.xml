<!-- Intel since Haswell, AMD since Zen. -->
<cpu extends="devices/x86-64" simd="avx2"/>
