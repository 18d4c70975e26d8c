<!-- Intel Xeon since Skylake, AMD since Zen 4. -->
<cpu extends="devices/x86-64" simd="avx512"/>
