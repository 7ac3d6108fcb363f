//! One HTML page with the data's description, the estimates, the figures and the findings. It has
//! no script, and refers to no other file.

use super::axis::grouped;
use super::{FigureError, FigureKind, Figures, Options, Result};
use crate::engine::{Estimate, Held, Interval, Line};
use crate::explain::CovariateValues;
use crate::files::ModelFile;
use crate::files::output::nats_digits;
use crate::math::significant;
use crate::model::{Criteria, Reading, Sequence, counted, printable};

/// The most rows of the table of estimates.
const MAX_ESTIMATES: usize = 400;

/// Where a report's model and data came from.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// The model's file or built-in name.
    pub model: String,
    /// The data's files.
    pub sources: Vec<String>,
    /// How the data was read.
    pub reading: Reading,
    /// The reader's notes on the data.
    pub notes: Vec<String>,
    /// Why [`Figures::summary`] is absent, if it is.
    pub no_summary: Option<String>,
    /// The command that reproduces this report.
    pub command: String,
}

/// `text`, made safe for HTML content.
fn escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// An element whose content is `text`. `tag` may have attributes.
fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{}>\n", escaped(text), tag.split(' ').next().unwrap_or(tag))
}

fn preformatted(text: &str) -> String {
    format!("<pre>{}</pre>\n", text.lines().map(escaped).collect::<Vec<_>>().join("\n"))
}

fn definition_table<'a>(rows: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    let rows: String = rows
        .map(|(name, value)| format!("<tr>{}{}</tr>\n", element("th", name), element("td", &value)))
        .collect();
    format!("<table>\n{rows}</table>\n")
}

fn notes(notes: &[String]) -> String {
    let items: String = notes.iter().map(|note| element("li", note)).collect();
    if items.is_empty() { items } else { format!("<ul class=\"quiet\">\n{items}</ul>\n") }
}

/// Writes the page. A figure that this model or data does not have is left out.
pub fn report(figures: &Figures, provenance: &Provenance, options: &Options) -> Result<String> {
    let model = figures.model();
    let title = model.name.as_deref().unwrap_or(&provenance.model);
    let mut number = 0;
    let mut figure = |kind| match figures.draw(kind, options) {
        Ok(figure) => {
            number += 1;
            let caption = element("figcaption", &format!("Figure {number}. {}", figure.caption));
            Ok(format!("<figure>\n{}{caption}</figure>\n", figure.svg()?))
        }
        Err(FigureError::Undefined(why)) if kind == FigureKind::Forecast => {
            Ok(element("p class=\"quiet\"", &format!("The model gives no forecast here: {why}.")))
        }
        Err(FigureError::Undefined(_) | FigureError::Unavailable(_)) => Ok(String::new()),
        Err(error) => Err(error),
    };
    let is_short = figures.steps() <= 30;
    let model_text = ModelFile::new(model.clone()).to_toml_frozen(model, &[], &figures.frozen);
    let model_text = model_text.as_deref().ok().filter(|text| text.len() < 100_000);
    let body = [
        element("h1", title),
        model
            .description
            .as_deref()
            .map(|text| element("p", &text.replace('\n', " ")))
            .unwrap_or_default(),
        element("h2", "Data"),
        data_section(figures, provenance),
        element("h2", "States"),
        figure(FigureKind::Series)?,
        if is_short { figure(FigureKind::Trellis)? } else { String::new() },
        element("h2", "Estimates"),
        estimates_section(figures, provenance)?,
        figure(FigureKind::Diagram)?,
        figure(FigureKind::Densities)?,
        figure(FigureKind::Effects)?,
        element("h2", "Does the model fit?"),
        findings_section(figures)?,
        figure(FigureKind::Residuals)?,
        element("h2", "Forecast"),
        figure(FigureKind::Forecast)?,
        element("h2", "To repeat this report"),
        preformatted(&provenance.command),
        model_text
            .map(|text| {
                format!(
                    "<details>\n<summary>The model file</summary>\n{}</details>\n",
                    preformatted(text)
                )
            })
            .unwrap_or_default(),
        element("p class=\"quiet\"", concat!("Made by hmm-tui ", env!("CARGO_PKG_VERSION"), ".")),
    ];
    Ok(format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         {}<style>\n{}</style>\n</head>\n<body>\n{}</body>\n</html>\n",
        element("title", title),
        include_str!("report.css"),
        body.concat()
    ))
}

fn data_section(figures: &Figures, provenance: &Provenance) -> String {
    let (data, reading) = (figures.data, &provenance.reading);
    let whole = |count: usize| grouped(&count.to_string(), count as f64);
    let incomplete: usize =
        data.iter().map(|it| (0..it.len()).filter(|&step| it.values.lacks_any(step)).count()).sum();
    let period = match data {
        [Sequence { times: Some(times), .. }] if !times.is_empty() => {
            format!("{} to {}", times.get(0), times.get(times.len() - 1))
        }
        _ => String::new(),
    };
    let terms: Vec<&str> = figures.model().terms().iter().map(|term| &term.name[..]).collect();
    let sources = if provenance.sources.is_empty() {
        "the model's own observations".into()
    } else {
        provenance.sources.join(", ")
    };
    let rows = [
        ("Source", sources),
        (
            "Size",
            format!("{} steps in {}", whole(figures.steps()), counted(data.len(), "sequence")),
        ),
        ("Sequences by", reading.by.clone().unwrap_or_default()),
        ("Time column", reading.time.clone().unwrap_or_default()),
        ("Period", period),
        ("Track", figures.track.as_ref().map(|names| names.join(", ")).unwrap_or_default()),
        ("Observations", figures.titles.join(", ")),
        ("Covariates", terms.join(", ")),
        ("Steps with a missing value", whole(incomplete)),
    ];
    definition_table(rows) + &notes(&provenance.notes)
}

fn estimates_section(figures: &Figures, provenance: &Provenance) -> Result<String> {
    let model = figures.model();
    let (criteria, lines, level, remarks) = match &figures.summary {
        Some(summary) => {
            let covariates = CovariateValues::of_summary(summary, figures.data).summary_sentence();
            let remarks = covariates.into_iter().chain(summary.notes.clone());
            (summary.criteria, summary.lines(), Some(summary.level), Vec::from_iter(remarks))
        }
        None => {
            let log_likelihood = figures.engine.log_likelihood(figures.data)?;
            let steps = figures.steps();
            let line = |entry| Line {
                label: model.entry_label(entry),
                estimate: Estimate { value: model.get(entry), interval: None },
                held: None,
            };
            let entries = model.tables().into_iter().flat_map(|table| model.entries(table));
            let reason = provenance
                .no_summary
                .iter()
                .map(|why| format!("These are the model's values, without intervals: {why}"));
            let parameters = model.free_parameters(&figures.frozen);
            let criteria = Criteria { log_likelihood, parameters, steps };
            (criteria, entries.take(MAX_ESTIMATES + 1).map(line).collect(), None, reason.collect())
        }
    };
    let nats = |value: f64| significant(value, nats_digits(value)).replace('-', "−");
    let fit = definition_table([
        (
            "Model",
            format!(
                "{}, {}, {}",
                counted(model.states.len(), "state"),
                model.emissions.kind(),
                counted(criteria.parameters, "free parameter")
            ),
        ),
        (
            if model.normalized { "Log-likelihood" } else { "Log of the total weight" },
            nats(criteria.log_likelihood),
        ),
        (
            "AIC, BIC",
            if model.normalized {
                format!("{}, {}", nats(criteria.aic()), nats(criteria.bic()))
            } else {
                String::new()
            },
        ),
    ]);
    let number = |tag: &str, text: &str| element(&format!("{tag} class=\"number\""), text);
    let mut head = element("th", "Parameter") + &number("th", "Estimate");
    if let Some(level) = level {
        head += &(number("th", "Standard error")
            + &element("th", &format!("{}% interval", significant(100.0 * level, 4))));
    }
    let row = |Line { label, estimate, held }: &Line| {
        let error = estimate.interval.map(|it| it.standard_error);
        let shown = |value: f64| to_precision(value, error);
        let rest = match estimate.interval {
            Some(Interval { standard_error, lower, upper }) => {
                number("td", &to_precision(standard_error, error))
                    + &element("td", &format!("{} to {}", shown(lower), shown(upper)))
            }
            None if level.is_some() => {
                number("td", "") + &element("td class=\"quiet\"", held.map_or("", Held::label))
            }
            None => String::new(),
        };
        format!("<tr>{}{}{rest}</tr>\n", element("td", label), number("td", &shown(estimate.value)))
    };
    let rows: String = lines.iter().take(MAX_ESTIMATES).map(row).collect();
    let cut = (lines.len() > MAX_ESTIMATES)
        .then(|| format!("Only the first {MAX_ESTIMATES} numbers are listed."));
    let remarks: Vec<String> = remarks.into_iter().chain(cut).collect();
    Ok(format!("{fit}<table>\n<thead><tr>{head}</tr></thead>\n{rows}</table>\n{}", notes(&remarks)))
}

/// `value` to the second digit of its standard error, or to four digits if it has none.
fn to_precision(value: f64, error: Option<f64>) -> String {
    let digits = error
        .map(|error| value.abs().log10().floor() - error.log10().floor() + 2.0)
        .filter(|it| it.is_finite());
    let whole = value.abs().log10().floor() + 1.0;
    let digits = digits.unwrap_or(4.0).max(if whole < 10.0 { whole } else { 0.0 }).clamp(2.0, 15.0);
    significant(value, digits as usize).replace('-', "−")
}

fn findings_section(figures: &Figures) -> Result<String> {
    let row = |finding: &crate::engine::diagnose::Finding| {
        let verdict = element(&format!("td class=\"{}\"", finding.verdict), finding.verdict.name());
        format!(
            "<tr>{verdict}{}{}</tr>\n",
            element("th", finding.topic.name()),
            element("td", &finding.sentence)
        )
    };
    Ok(format!(
        "<table>\n{}</table>\n",
        figures.diagnosis()?.findings.iter().map(row).collect::<String>()
    ))
}
