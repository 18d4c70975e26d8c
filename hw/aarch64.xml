<!-- Any 64-bit Arm machine. -->
<platform>
  <node>
    <cpu extends="devices/armv8-a"/>
  </node>
</platform>
