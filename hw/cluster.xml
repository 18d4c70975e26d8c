<!-- 64 nodes with two EPYC 9654 each, on InfiniBand. -->
<platform>
  <node count="64">
    <cpu extends="devices/epyc-9654" count="2"/>
    <memory size="768 GiB" bandwidth="921.6 GB/s"/>
  </node>
  <network extends="devices/infiniband-ndr"/>
  <library name="mpi"/>
</platform>
