<?xml version="1.0"?>
<!-- A light twin with round, invented figures. It cruises at 120 kt, and has no gear. See docs/rig.md. -->
<fdm_config name="twin" version="2.0" release="PRODUCTION">
  <metrics>
    <wingarea unit="FT2">175</wingarea>
    <wingspan unit="FT">36</wingspan>
    <chord unit="FT">4.9</chord>
  </metrics>
  <mass_balance>
    <ixx unit="SLUG*FT2">2000</ixx>
    <iyy unit="SLUG*FT2">1900</iyy>
    <izz unit="SLUG*FT2">3700</izz>
    <emptywt unit="LBS">3000</emptywt>
    <location name="CG" unit="IN"><x>0</x><y>0</y><z>0</z></location>
  </mass_balance>
  <ground_reactions/>

  <!-- Each engine gives up to 400 lb, and lags the throttle by half a second. -->
  <system name="engines">
    <property value="0.35">twin/throttle</property>
    <property value="1">twin/left-engine-works</property>
    <channel name="power">
      <lag_filter name="twin/right-power">
        <input>twin/throttle</input>
        <c1>2</c1>
      </lag_filter>
      <pure_gain name="twin/left-power">
        <input>twin/right-power</input>
        <gain>twin/left-engine-works</gain>
      </pure_gain>
    </channel>
  </system>
  <external_reactions>
    <force name="left-engine" frame="BODY">
      <function><product><property>twin/left-power</property><value>400</value></product></function>
      <location unit="IN"><x>0</x><y>-70</y><z>0</z></location>
      <direction><x>1</x><y>0</y><z>0</z></direction>
    </force>
    <force name="right-engine" frame="BODY">
      <function><product><property>twin/right-power</property><value>400</value></product></function>
      <location unit="IN"><x>0</x><y>70</y><z>0</z></location>
      <direction><x>1</x><y>0</y><z>0</z></direction>
    </force>
  </external_reactions>

  <aerodynamics>
    <function name="aero/qbar-span">
      <product><property>aero/qbar-area</property><property>metrics/bw-ft</property></product>
    </function>
    <function name="aero/qbar-chord">
      <product><property>aero/qbar-area</property><property>metrics/cbarw-ft</property></product>
    </function>
    <!-- The wing stalls at 0.25 rad. -->
    <function name="aero/cl">
      <table>
        <independentVar>aero/alpha-rad</independentVar>
        <tableData>
          -0.20 -0.75
           0.25  1.50
           0.50  0.80
        </tableData>
      </table>
    </function>
    <axis name="LIFT">
      <function name="aero/lift">
        <product><property>aero/qbar-area</property><property>aero/cl</property></product>
      </function>
    </axis>
    <axis name="DRAG">
      <function name="aero/drag-at-no-lift">
        <product><property>aero/qbar-area</property><value>0.028</value></product>
      </function>
      <function name="aero/drag-from-lift">
        <product><property>aero/qbar-area</property><property>aero/cl</property><property>aero/cl</property><value>0.055</value></product>
      </function>
    </axis>
    <axis name="SIDE">
      <function name="aero/side-from-slip">
        <product><property>aero/qbar-area</property><property>aero/beta-rad</property><value>-0.5</value></product>
      </function>
    </axis>
    <axis name="ROLL">
      <function name="aero/roll-from-slip">
        <product><property>aero/qbar-span</property><property>aero/beta-rad</property><value>-0.08</value></product>
      </function>
      <function name="aero/roll-damping">
        <product><property>aero/qbar-span</property><property>aero/bi2vel</property><property>velocities/p-aero-rad_sec</property><value>-0.5</value></product>
      </function>
      <function name="aero/roll-from-aileron">
        <product><property>aero/qbar-span</property><property>fcs/aileron-cmd-norm</property><value>0.04</value></product>
      </function>
    </axis>
    <axis name="PITCH">
      <function name="aero/pitch-at-no-alpha">
        <product><property>aero/qbar-chord</property><value>0.024</value></product>
      </function>
      <function name="aero/pitch-from-alpha">
        <product><property>aero/qbar-chord</property><property>aero/alpha-rad</property><value>-0.9</value></product>
      </function>
      <function name="aero/pitch-damping">
        <product><property>aero/qbar-chord</property><property>aero/ci2vel</property><property>velocities/q-aero-rad_sec</property><value>-18</value></product>
      </function>
      <function name="aero/pitch-from-elevator">
        <product><property>aero/qbar-chord</property><property>fcs/elevator-cmd-norm</property><value>-0.3</value></product>
      </function>
    </axis>
    <axis name="YAW">
      <function name="aero/yaw-from-slip">
        <product><property>aero/qbar-span</property><property>aero/beta-rad</property><value>0.09</value></product>
      </function>
      <function name="aero/yaw-damping">
        <product><property>aero/qbar-span</property><property>aero/bi2vel</property><property>velocities/r-aero-rad_sec</property><value>-0.2</value></product>
      </function>
      <function name="aero/yaw-from-rudder">
        <product><property>aero/qbar-span</property><property>fcs/rudder-cmd-norm</property><value>0.02</value></product>
      </function>
    </axis>
  </aerodynamics>

  <!-- This line is all that fgtime needs of an aircraft. -->
  <input port="15137" action="BLOCKING_INPUT"/>
</fdm_config>
