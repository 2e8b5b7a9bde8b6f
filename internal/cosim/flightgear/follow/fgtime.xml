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

        # Another writes a view's values, ahead of the frame for which they are due. A sample comes in
        # numbered parts of "PATH VALUE PATH VALUE ... end", and a later one replaces an earlier.
        var clock = props.globals.getNode("/sim/time/steady-clock-sec", 1);
        var waiting = [];
        var shown = {};
        var show = func {
          var now = clock.getValue();
          var due = {};
          var later = [];
          foreach (var line; waiting) {
            if (line.due <= now)
              due[line.part] = line.values;
            elsif (line.due < now + 5)
              append(later, line);
          }
          waiting = later;
          foreach (var part; keys(due)) {
            if (shown[part] == due[part])
              continue;
            shown[part] = due[part];
            var words = split("\x1f", due[part]);
            for (var i = 0; i + 2 < size(words); i += 2) {
              var word = words[i + 1];
              setprop(words[i], word[0] == `'` ? substr(word, 1) : num(word));
            }
          }
        };
        setlistener("/sim/time/view/values", func(node) {
          append(waiting, {
            due: getprop("/sim/time/view/due-sec"), part: getprop("/sim/time/view/part"), values: node.getValue(),
          });
          show();
        });
        setlistener(clock, func {
          shown = {};
          if (size(waiting) > 0)
            show();
        });
      ]]></script>
    </fgtime>
  </nasal>
</PropertyList>
