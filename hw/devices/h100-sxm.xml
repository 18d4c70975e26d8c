<!-- NVIDIA H100 SXM5. Nominal figures. -->
<gpu architecture="sm_90" multiprocessors="132" shared-memory="228 KiB">
  <cache level="2" size="50 MiB" line="128 B" shared-by="132"/>
  <memory size="80 GiB" bandwidth="3.35 TB/s"/>
</gpu>
