//! The parameters of knowledge files and `Knowledge` blocks.

use std::collections::HashMap;

use crate::diagnostic::{Diagnostic, Diagnostics, Result, closest};
use crate::ir::Positions;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{AXES, Decl, DeclKind, Expr, ExprKind, Name};

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Bool(bool),
    Int(i64),
    Real(f64),
    Text(String),
}

/// The parameters that affect results, with their defaults. A name that ends in `_` stands for one per axis.
const DEFAULTS: &str = r#"
    dimensionality=3 minLevel=0 maxLevel=6 useDblPrecision=true grid_coarsening="halving"
    grid_fewestCells=2 grid_strength_=1.0
    domain_rect_numBlocks_=1 domain_rect_numFragsPerBlock_=1 domain_fragmentLength_=1 domain_rect_periodic_=false
    domain_numBlocks=1 domain_numFragmentsPerBlock=1
    domain_onlyRectangular=true domain_rect_generate=true domain_readFromFile=false
    grid_isUniform=true grid_isAxisAligned=true grid_isStaggered=false grid_spacingModel="uniform"
    grid_halveStagBoundaryVolumes=false experimental_grid_randomMaxOffset=0.1
    discr_defaultDirichletOrder=1 discr_defaultNeumannOrder=1 discr_type="FD" discr_fd_order=2 discr_fd_scheme="Taylor"
    testing_enabled=false testing_printRes=true testing_printErr=true testing_maxPrecision=4 testing_zeroThreshold=1e-12
    field_printFieldPrecision=-1 experimental_generateParaviewFiles=false comm_strategyFragment=0
    experimental_trimBoundsForReductionLoops=true data_genVariableFieldSizes=false
    experimental_l4_inlineValueDeclarations=true experimental_disableIterationOffsets=false
    experimental_evalMOpRuntimeExe=false experimental_MOpRTExeThreshold=4 experimental_forceOmitCondInLocalSolve=false
    l4_genDefaultApplication=true l4_defAppl_FieldToPrint=""
    solver_targetResReduction=1e-5 solver_absResThreshold=0.0 solver_maxNumIts=128 solver_useFAS=false
    solver_smoother_numPre=3 solver_smoother_numPost=3 solver_smoother_damping=1.0 solver_smoother_coloring="None"
    solver_smoother_jacobiType=false solver_cgs="CG" solver_cgs_maxNumIts=512 solver_cgs_targetResReduction=1e-3
    solver_cgs_absResThreshold=0.0 solver_cgs_restart=false solver_cgs_restartAfter=1000 solver_silent=false
    solver_generateDbgOutputs=false solver_eliminateRHS=true solver_overwriteSolutionFields=true
    solver_splitLocalSolveLoops=false"#;

/// How the names start that only tune ExaStencils' code.
const WITHOUT_EFFECT: &str = "mpi_ omp_ cuda_ simd_ opt_ poly_ data_ comm_ timer_ performance_ benchmark_ parIO_ hdf5_ \
    nc_ sion_ romio_ cb_ stripe_ visit_ library_ swe_ parser_ l4_gen experimental_ discr_h useFasterExpand \
    generateFortranInterface generateCInterface";

const PER_BLOCK: &str = "domain_rect_numFragsPerBlock";
const BLOCKS: &str = "domain_rect_numBlocks";

#[derive(Clone, Debug)]
pub struct Knowledge {
    /// Each with the place that set it.
    values: HashMap<String, (Setting, Option<Span>)>,
    /// The entries that only `getKnowledge` reads.
    ignored: HashMap<String, Setting>,
    pub axes: usize,
}

impl Knowledge {
    pub fn collect(decls: &[Decl], diagnostics: &mut Diagnostics) -> Knowledge {
        let mut knowledge = Knowledge { values: defaults(), ignored: HashMap::new(), axes: 0 };
        for decl in decls {
            if let DeclKind::Setting { value, strict } = &decl.kind {
                diagnostics.extend(knowledge.set(&decl.name, value, *strict).err());
            }
        }
        diagnostics.take(knowledge.settle(decls));
        knowledge
    }

    /// Whether `name` is a parameter, with or without an effect.
    pub fn has_key(name: &str) -> bool {
        defaults().contains_key(name) || has_no_effect(name)
    }

    pub fn keys() -> Vec<String> {
        defaults().into_keys().collect()
    }

    fn set(&mut self, name: &Name, value: &[Expr], strict: bool) -> Result<()> {
        let literal = if let [single] = value { setting_of(single) } else { None };
        let Some(slot) = self.values.get_mut(&name.text) else {
            let title = format!("unknown knowledge entry `{name}`");
            let edits = if has_no_effect(&name.text) { 2 } else { (name.text.len() / 2).clamp(1, 4) };
            if let Some(meant) = closest(&name.text, self.values.keys().map(String::as_str), edits) {
                return Err(Diagnostic::error(title).at(name.span).help(format!("did you mean `{meant}`?")));
            }
            self.ignored.extend(literal.map(|literal| (name.text.clone(), literal)));
            return match (has_no_effect(&name.text), strict) {
                (true, _) => Ok(()),
                (false, true) => Err(Diagnostic::error(title).at(name.span)),
                (false, false) => Err(Diagnostic::warning(title).label(name.span, "ignored")),
            };
        };
        let new = match (&slot.0, literal) {
            (Setting::Real(_), Some(Setting::Int(whole))) => Setting::Real(whole as f64),
            (old, Some(new)) if std::mem::discriminant(old) == std::mem::discriminant(&new) => new,
            (old, _) => {
                let wanted = match old {
                    Setting::Bool(_) => "`true` or `false`",
                    Setting::Int(_) => "a whole number",
                    Setting::Real(_) => "a number",
                    Setting::Text(_) => "a quoted string",
                };
                let span = value.first().map_or(name.span, |value| value.span);
                return Err(Diagnostic::error(format!("`{name}` takes {wanted}")).at(span));
            }
        };
        *slot = (new, Some(name.span));
        Ok(())
    }

    /// Derives what follows from the settings and the domain, and refuses what contradicts itself.
    fn settle(&mut self, decls: &[Decl]) -> Result<()> {
        let domain = decls.iter().find_map(|decl| match &decl.kind {
            DeclKind::Domain { lower, periodic, .. } => Some((decl, lower.len(), periodic)),
            _ => None,
        });
        if let Some((decl, axes, _)) = domain
            && self.place("dimensionality").is_none()
        {
            self.values.insert("dimensionality".into(), (Setting::Int(axes as i64), Some(decl.name.span)));
        }
        self.require("dimensionality", 1..=3)?;
        self.axes = self.int("dimensionality") as usize;
        self.require("minLevel", 0..=Positions::DEPTHS as i64 - 2)?;
        self.require("maxLevel", self.int("minLevel")..=Positions::DEPTHS as i64 - 2)?;
        self.require("discr_defaultDirichletOrder", 1..=2)?;
        self.require("discr_defaultNeumannOrder", 1..=3)?;
        self.require("testing_maxPrecision", 1..=17)?;
        for (axis, name) in AXES[..3].iter().enumerate() {
            for factor in [BLOCKS, PER_BLOCK, "domain_fragmentLength"].map(|key| format!("{key}_{name}")) {
                self.require(&factor, 1..=1 << 20)?;
                if axis >= self.axes {
                    self.values.insert(factor, (Setting::Int(1), None));
                }
            }
            if axis < self.axes && self.coarsest_factor(axis) > limits::CELLS_PER_AXIS >> self.int("maxLevel") {
                return Err(
                    self.refusal("maxLevel", format!("gives more than {} cells along {name}", limits::CELLS_PER_AXIS))
                );
            }
        }
        for (total, factors) in [("domain_numBlocks", BLOCKS), ("domain_numFragmentsPerBlock", PER_BLOCK)] {
            let product = AXES[..3].iter().map(|axis| self.int(&format!("{factors}_{axis}"))).product();
            self.values.insert(total.into(), (Setting::Int(product), None));
        }
        for axis in domain.iter().flat_map(|domain| domain.2) {
            if !AXES[..self.axes].contains(&axis.text.as_str()) {
                return Err(Diagnostic::error(format!("the domain has no axis `{axis}`")).at(axis.span));
            }
            self.values.insert(format!("domain_rect_periodic_{axis}"), (Setting::Bool(true), Some(axis.span)));
        }
        if !matches!(self.text("grid_coarsening"), "halving" | "adaptive") {
            return Err(self.refusal("grid_coarsening", "must be \"halving\" or \"adaptive\"".into()));
        }
        let stretched = !self.flag("grid_isUniform") && self.text("grid_spacingModel") != "uniform";
        let unsupported = [
            ("grid_isUniform", stretched, "non-uniform grids"),
            ("grid_isAxisAligned", !self.flag("grid_isAxisAligned"), "grids that are not aligned with the axes"),
            ("domain_readFromFile", self.flag("domain_readFromFile"), "grids from files"),
            ("domain_onlyRectangular", !self.flag("domain_onlyRectangular"), "grids from files"),
            ("domain_rect_generate", !self.flag("domain_rect_generate"), "grids from files"),
        ];
        match unsupported.into_iter().find(|entry| entry.1) {
            Some((key, _, what)) => Err(Diagnostic::unsupported(what, self.place(key).unwrap_or_default())),
            None => Ok(()),
        }
    }

    fn require(&self, key: &str, range: std::ops::RangeInclusive<i64>) -> Result<()> {
        if range.contains(&self.int(key)) {
            return Ok(());
        }
        Err(self.refusal(key, format!("is {}, but must be from {} to {}", self.int(key), range.start(), range.end())))
    }

    fn refusal(&self, key: &str, why: String) -> Diagnostic {
        self.place(key).into_iter().fold(Diagnostic::error(format!("`{key}` {why}")), Diagnostic::at)
    }

    /// Where the spec sets `key`, if it does.
    pub fn place(&self, key: &str) -> Option<Span> {
        self.values[key].1
    }

    pub fn get(&self, key: &str) -> Option<&Setting> {
        self.values.get(key).map(|value| &value.0).or(self.ignored.get(key))
    }

    pub fn flag(&self, key: &str) -> bool {
        self.values[key].0 == Setting::Bool(true)
    }

    pub fn int(&self, key: &str) -> i64 {
        let Setting::Int(value) = self.values[key].0 else { panic!("`{key}` is not an Int") };
        value
    }

    pub fn real(&self, key: &str) -> f64 {
        let Setting::Real(value) = self.values[key].0 else { panic!("`{key}` is not a Real") };
        value
    }

    pub fn text(&self, key: &str) -> &str {
        let Setting::Text(value) = &self.values[key].0 else { panic!("`{key}` is not a String") };
        value
    }

    pub fn is_periodic(&self, axis: usize) -> bool {
        self.flag(&format!("domain_rect_periodic_{}", AXES[axis]))
    }

    fn coarsest_factor(&self, axis: usize) -> i64 {
        [BLOCKS, PER_BLOCK, "domain_fragmentLength"]
            .iter()
            .map(|key| self.int(&format!("{key}_{}", AXES[axis])))
            .product()
    }

    /// Cells per axis on the level with this number.
    pub fn cells(&self, level: i64) -> Vec<i64> {
        (0..self.axes).map(|axis| self.coarsest_factor(axis) << level).collect()
    }

    /// Whether a program that reads `key` can work out the size of its grid.
    pub fn gives_size(key: &str) -> bool {
        matches!(key, "minLevel" | "maxLevel") || key.starts_with("domain_fragmentLength")
    }
}

fn has_no_effect(name: &str) -> bool {
    WITHOUT_EFFECT.split_whitespace().any(|start| name.starts_with(start))
}

fn defaults() -> HashMap<String, (Setting, Option<Span>)> {
    let mut values = HashMap::new();
    for (key, text) in DEFAULTS.split_whitespace().filter_map(|entry| entry.split_once('=')) {
        let typed = text.parse().map(Setting::Bool).or_else(|_| text.parse().map(Setting::Int));
        let value = typed.or_else(|_| text.parse().map(Setting::Real)).unwrap_or(Setting::Text(text.replace('"', "")));
        let suffixes = if key.ends_with('_') { &AXES[..3] } else { &[""] };
        values.extend(suffixes.iter().map(|suffix| (format!("{key}{suffix}"), (value.clone(), None))));
    }
    values
}

fn setting_of(literal: &Expr) -> Option<Setting> {
    Some(match &*literal.kind {
        ExprKind::Bool(value) => Setting::Bool(*value),
        ExprKind::Text(value) => Setting::Text(value.clone()),
        _ if literal.find(&mut |node| matches!(*node.kind, ExprKind::Real(_))).is_some() => {
            Setting::Real(literal.as_number()?)
        }
        _ => Setting::Int(literal.as_number()? as i64),
    })
}
