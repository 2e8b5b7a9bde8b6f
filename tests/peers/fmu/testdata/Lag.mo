model Lag "A first-order lag that starts in equilibrium with its input, and counts the times that it rises past 40 m"
  parameter Real rate = 4;
  input Real u(unit = "m");
  input Real push(unit = "m");
  output Real y(unit = "m");
  output Integer passes(start = 0, fixed = true);
initial equation
  y = u;
equation
  der(y) = rate * (u + push - y);
  when y > 40 then
    passes = pre(passes) + 1;
  end when;
end Lag;
