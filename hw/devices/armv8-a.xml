<!-- Any 64-bit Arm CPU. -->
<cpu architecture="aarch64" simd="neon"/>
