<!-- Machines with AVX-512. -->
<platform>
  <node>
    <cpu extends="devices/x86-64-v4"/>
  </node>
</platform>
