//! Plain words for the usual mistakes in TOML.

use crate::ProblemError;
use crate::error::excerpt;

/// The error for TOML that the parser rejected at `offset`.
pub(crate) fn explain(text: &str, offset: usize, complaint: &str) -> ProblemError {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |end| end + 1);
    let line = text[line_start..].split(['\r', '\n']).next().unwrap_or("");
    let (mistake, line) = (odd_space(line).or_else(|| usual_mistake(line.trim())), line.trim());
    let (cause, help) = mistake.unwrap_or_else(|| {
        let help = "text goes in double quotes, a list in square brackets, and a key is set once";
        (complaint, help.to_owned())
    });
    ProblemError::new(format!("`{}` is not valid TOML: {cause}", excerpt(line)), help)
}

/// Inside quotes and remarks such a space does no harm.
fn odd_space(line: &str) -> Option<(&'static str, String)> {
    let plain = line.split(['"', '\'', '#']).next()?;
    plain
        .contains(|c: char| c.is_whitespace() && !c.is_ascii())
        .then(|| ("it holds a no-break space or the like", "type its spaces again".to_owned()))
}

fn usual_mistake(line: &str) -> Option<(&'static str, String)> {
    let (key, value) = line.split_once('=').filter(|_| !line.starts_with(['"', '\'']))?;
    let (key, value) = (key.trim(), value.split('#').next()?.trim());
    let rewrite = |cause, key: &str, value: &str| {
        Some((cause, format!("write `{} = {}`", excerpt(key), excerpt(value))))
    };
    if let Some(number) = without_decimal_comma(value) {
        rewrite("the number has a decimal comma", key, &number)
    } else if !key.is_ascii() {
        rewrite("a name with letters outside ASCII needs quotes", &format!("\"{key}\""), value)
    } else if value.contains(['“', '”']) {
        rewrite("the quotes are curly", key, &value.replace(['“', '”'], "\""))
    } else if !value.is_empty()
        && !value.starts_with(['"', '\'', '[', '{'])
        && toml::de::DeValue::parse(value).is_err()
    {
        rewrite("a formula or a word needs quotes", key, &format!("\"{value}\""))
    } else {
        None
    }
}

/// `text` with a decimal point, if it is a number with a decimal comma.
pub(crate) fn without_decimal_comma(text: &str) -> Option<String> {
    let number = text.trim().replacen(',', ".", 1);
    (text.contains(',') && number.parse::<f64>().is_ok()).then_some(number)
}
