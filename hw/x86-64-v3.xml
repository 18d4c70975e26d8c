<!-- Machines with AVX2 and FMA. -->
<platform>
  <node>
    <cpu extends="devices/x86-64-v3"/>
  </node>
</platform>
