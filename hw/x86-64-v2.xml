<!-- Machines with SSE4.2. They run the SSE2 kernels, which this level lets the compiler encode better. -->
<platform extends="x86-64">
  <compiler language="c++" flags="-msse4.2 -mpopcnt"/>
</platform>
