<!-- One InfiniBand NDR port per node. Nominal figures. -->
<network bandwidth="400 Gbit/s" latency="1 us"/>
