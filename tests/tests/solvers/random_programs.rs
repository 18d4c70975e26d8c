//! Writes random programs of sweeps. Their values stay bounded and depend smoothly on rounding.

use fastrand::Rng;

pub const FIELDS: [&str; 4] = ["a", "b", "c", "d"];

pub struct Shape {
    pub axes: usize,
    pub on_nodes: bool,
    pub is_periodic: bool,
    pub is_double: bool,
    /// With odd cell counts, on which only the default transfers reach another level.
    pub is_adaptive: bool,
}

pub struct Writer<'a> {
    pub shape: &'a Shape,
    pub random: Rng,
}

impl Writer<'_> {
    /// `Reset`, `Chain0` and so on, and `Show_a` and so on, which fold a field and its surroundings into `out`.
    /// `Application` runs them all, and prints the squared norms.
    pub fn program(&mut self, chains: usize) -> String {
        let Shape { on_nodes, is_periodic, is_double, is_adaptive, .. } = *self.shape;
        let place = if on_nodes { "Node" } else { "Cell" };
        let coarsening = if is_adaptive { "adaptive" } else { "halving" };
        let periodic = if is_periodic {
            format!("periodic {}", self.per_axis(|axis| ["x", "y", "z"][axis].into()).trim_matches(['[', ']']))
        } else {
            String::new()
        };
        let [zero, one, two] = [0, 1, 2].map(|number| self.per_axis(|_| number.to_string()));
        let (position, duplicates) = (self.position(), if on_nodes { &one } else { &zero });
        let mut text = format!(
            "Knowledge {{ useDblPrecision = {is_double}  grid_coarsening = '{coarsening}' }}
            Domain box< {zero} to {one} > {periodic}
            Layout Points< Real, {place} > {{ duplicateLayers = {duplicates} with communication  ghostLayers = {two} with communication }}
            Field a< box, Points, {position} >[2]
            Field b< box, Points, Neumann >
            Field c< box, Points, 0.5 >
            Field d< box, Points, None >
            Field scratch< box, Points, None >
            Field out< box, Points, None >@finest
            Export out
            Stencil R from default restriction on {place} with 'linear'
            Stencil P from default prolongation on {place} with 'linear'
            Globals {{ Var gain : Real }}
            Function Limited (value : Real) : Real {{ if (value > 0.5) {{ return 0.5 }}  return value }}
            private Function Fill@all {{
              loop over a only dup {zero} {{ a = {position}  b = a * a  c = 0.3 - a  d = b * c }}
            }}
            Function Reset@finest {{ initFieldsWithZero()  gain = 0.5  Fill()  Fill@coarser() }}\n"
        );
        for field in FIELDS {
            let near = [-1, 1]
                .map(|steps| self.per_axis(|_| steps.to_string()))
                .map(|offset| format!("{field}@{offset}"))
                .join(" + ");
            text += &format!(
                "Function Show_{field}@finest {{ loop over out only dup {zero} {{ out = {field} + 0.1 * ({near}) + gain }}\n"
            );
            text += &format!("  loop over out {{ out += P * {field}@coarser }} }}\n");
        }
        for chain in 0..chains {
            let body: String = (0..self.random.usize(3..9)).map(|_| self.statement() + "\n").collect();
            text += &format!("Function Chain{chain}@finest {{\n{body}}}\n");
        }
        let shown = FIELDS.map(|field| format!("Show_{field}()  print(dot(out, out))\n")).concat();
        let calls: String = (0..chains).map(|chain| format!("Reset()  Chain{chain}()\n{shown}")).collect();
        text + &format!("Function Application {{ setPrintPrecision(17)\n{calls}}}\n")
    }

    fn per_axis(&self, component: impl FnMut(usize) -> String) -> String {
        format!("[{}]", (0..self.shape.axes).map(component).collect::<Vec<_>>().join(", "))
    }

    fn numbers(&self, random: &mut Rng, range: std::ops::RangeInclusive<i32>) -> String {
        self.per_axis(|_| random.i32(range.clone()).to_string())
    }

    fn offset(&mut self) -> String {
        let (mut random, axis) = (self.random.fork(), self.random.usize(..self.shape.axes));
        match random.u8(..4) {
            0 => self.numbers(&mut random, -2..=2),
            1 => self.numbers(&mut random, -1..=1),
            _ => self.per_axis(|each| if each == axis { ["-1", "1"][random.usize(..2)] } else { "0" }.into()),
        }
    }

    fn position(&self) -> String {
        format!("sin({})", ["7 * x", "5 * y", "3 * z"][..self.shape.axes].join(" + "))
    }

    fn index_sum(&self) -> String {
        ["i0", "i1", "i2"][..self.shape.axes].join(" + ")
    }

    fn field(&mut self) -> &'static str {
        FIELDS[self.random.usize(..FIELDS.len())]
    }

    fn other_than(&mut self, target: &str) -> &'static str {
        std::iter::repeat_with(|| self.field()).find(|field| *field != target).unwrap()
    }

    /// A weighted mean of shifted reads.
    fn mean(&mut self, sources: &[&str]) -> String {
        let count = self.random.usize(1..6);
        let term = |_| {
            let (source, weight) =
                (sources[self.random.usize(..sources.len())], [1.0, 1.0, -1.0, 0.5][self.random.usize(..4)]);
            format!("{:?} * {source}@{}", weight / count as f64, self.offset())
        };
        (0..count).map(term).collect::<Vec<_>>().join(" + ")
    }

    fn star(&self, field: &str) -> String {
        let sides = (0..self.shape.axes)
            .flat_map(|axis| [-1, 1].map(|steps| self.per_axis(|each| (i32::from(each == axis) * steps).to_string())));
        format!(
            "({}) / {}",
            sides.map(|offset| format!("{field}@{offset}")).collect::<Vec<_>>().join(" + "),
            2 * self.shape.axes + 1
        )
    }

    fn modifier(&mut self) -> String {
        let mut random = self.random.fork();
        match random.u8(..12) {
            0 => format!("stepping {}", self.numbers(&mut random, 1..=3)),
            1 => format!("starting {} ending {}", self.numbers(&mut random, -1..=2), self.numbers(&mut random, -1..=2)),
            2 => format!("where i0 > 2 && ({}) % 3 != 1", self.index_sum()),
            3 => format!("only {} {}", ["dup", "ghost"][random.usize(..2)], self.numbers(&mut random, -1..=1)),
            _ => String::new(),
        }
    }

    fn statement(&mut self) -> String {
        let target = self.field();
        let (source, modifier, sum) = (self.other_than(target), self.modifier(), self.index_sum());
        let (mean, in_place) = (self.mean(&[source]), self.mean(&[source, target]));
        let (star, refresh) = (self.star(target), format!("apply bc to {target}  communicate {target}"));
        match self.random.u8(..17) {
            0 => format!("loop over {target} {modifier} {{ {target} = {mean} + 0.1 / (2 + {source} ** 2) - 0.1 / (2 + {source}@west ** 2) }}"),
            1 => format!("loop over {target} {modifier} {{ {target} = {in_place} }}"),
            2 | 3 => format!("repeat 2 times {{ color with {{ ({sum}) % 2, loop over {target} {{ {target} = {star} + 0.1 * {source} }} {refresh} }} }}"),
            4 => {
                let colours: String = (0..self.shape.axes.min(2)).map(|axis| format!("i{axis} % {}, ", self.random.u8(2..4))).collect();
                format!("color with {{ {colours} loop over {target} {{ {target} = {in_place} }} }}")
            }
            5 => format!("repeat 3 times {{ communicate a  loop over a {{ a<next> = {} }}  advance a  apply bc to a }}", self.mean(&["a", "b"])),
            6 => refresh,
            7 => format!("loop over {target}@coarser {modifier} {{ {target}@coarser = R * {source} }}"),
            8 => format!("loop over {target} {modifier} {{ {target} = 0.5 * {target} + 0.5 * P * {source}@coarser }}"),
            9 => format!(
                "loop over scratch {{ scratch = {mean} }}
                loop over {target}@coarser {{ {target}@coarser = R * scratch }}
                loop over d@coarser {{ d@coarser = {} }}",
                self.mean(&["a@coarser", "b@coarser"])
            ),
            10 => format!("loop over scratch {{ scratch = {in_place} }}  loop over d {{ d = {} }}", self.mean(&["scratch", "c"])),
            11 => format!(
                "if (true) {{ Var total : Real  Var count : Int  Var top : Real = 1
                  loop over {target} {modifier} {{ total += {mean}  count += 1  top = max(top, {target}) }}
                  repeat 2 times {{ loop over {source} {{ {source} = 0.9 * {source} + 0.1 * {target}  count += 1 }} }}
                  loop over d {{ total += d }}
                  gain = total / (count + 1) / top }}"
            ),
            12 => format!(
                "loop over {target} {modifier} {{
                  Var value : Real = {mean}
                  if (({sum}) % 5 < 2) {{ value = gain * value }} else {{ if (value > 0) {{ value = Limited(value) }} {source} = {source} * 0.5 }}
                  {target} = value * cos({target}) + 0.1 * {} }}",
                self.position()
            ),
            13 => format!("repeat 2 times {{ loop over {target} {{ {target} = {star} + 0.1 * {source} }} }}"),
            14 if !self.shape.is_adaptive => format!("loop over {target} {{ {target} = {} }}", self.mean(&[&format!("{source}@coarser"), source])),
            15 if !self.shape.is_adaptive => format!("loop over {target}@coarser {{ {target}@coarser = {mean}  {target} = 0.25 }}"),
            _ => format!("loop over {source} {modifier} {{ {target}@{} = 0.9 * {source} }}", self.offset()),
        }
    }
}
