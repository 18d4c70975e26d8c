<!-- Any 64-bit x86 machine, with SSE2 kernels only. -->
<platform>
  <node>
    <cpu extends="devices/x86-64"/>
  </node>
</platform>
