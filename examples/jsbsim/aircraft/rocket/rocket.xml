<?xml version="1.0"?>
<!-- A 100 lb body with drag and an upward thrust that lags its throttle. See docs/jsbsim.md. -->
<fdm_config name="rocket" version="2.0" release="PRODUCTION">
  <metrics>
    <wingarea unit="FT2">1</wingarea>
    <wingspan unit="FT">1</wingspan>
    <chord unit="FT">1</chord>
  </metrics>
  <mass_balance>
    <ixx unit="SLUG*FT2">10</ixx>
    <iyy unit="SLUG*FT2">10</iyy>
    <izz unit="SLUG*FT2">10</izz>
    <emptywt unit="LBS">100</emptywt>
    <location name="CG" unit="IN"><x>0</x><y>0</y><z>0</z></location>
  </mass_balance>
  <ground_reactions/>

  <system name="engine">
    <!-- 0.5 about hovers. -->
    <property value="0.5">rocket/throttle</property>
    <channel name="thrust">
      <lag_filter name="rocket/spool">
        <input>rocket/throttle</input>
        <c1>2</c1>
      </lag_filter>
    </channel>
  </system>
  <external_reactions>
    <force name="thrust" frame="LOCAL">
      <function><product><property>rocket/spool</property><value>200</value></product></function>
      <location unit="IN"><x>0</x><y>0</y><z>0</z></location>
      <direction><x>0</x><y>0</y><z>-1</z></direction>
    </force>
  </external_reactions>
  <aerodynamics>
    <axis name="DRAG">
      <function name="aero/drag"><product><property>aero/qbar-psf</property><value>2</value></product></function>
    </axis>
  </aerodynamics>

  <!-- These two lines are all that fgtime needs of a model. The first is for a position good to a centimetre. -->
  <system file="fgtime"/>
  <input port="15137" action="BLOCKING_INPUT"/>
</fdm_config>
