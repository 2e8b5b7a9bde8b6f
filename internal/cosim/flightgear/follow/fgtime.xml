<?xml version="1.0"?>
<!-- Loaded into a FlightGear that fgtime launches. -->
<PropertyList>
  <!-- fgtime fills this in. An option could not change the node's type, and an int cannot hold 59.94. -->
  <sim><model-hz type="double">MODEL-HZ</model-hz></sim>
  <nasal>
    <fgtime>
      <script><![CDATA[
        # A generic input writes each order here, as "THEN-SPEED GLIDE PATH NUMBER PATH NUMBER ... end".
        setlistener("/sim/time/fgtime-input", func(node) {
          var words = split(" ", node.getValue());
          for (var i = 2; i + 1 < size(words); i += 2)
            setprop(words[i], num(words[i + 1]));
          if (num(words[1]) > 0)
            fgcommand("property-interpolate", props.Node.new({
              property: "/sim/speed-up", value: num(words[0]), time: num(words[1]),
            }));
        });
      ]]></script>
    </fgtime>
  </nasal>
</PropertyList>
