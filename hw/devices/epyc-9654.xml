<!-- AMD EPYC 9654 (Zen 4). Nominal figures. -->
<cpu extends="devices/x86-64-v4" cores="96" clock="2.4 GHz">
  <cache level="1" size="32 KiB" line="64 B"/>
  <cache level="2" size="1 MiB" line="64 B"/>
  <cache level="3" size="32 MiB" line="64 B" shared-by="8"/>
</cpu>
