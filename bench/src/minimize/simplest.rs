//! The simplest value of each challenge, as the first line of its source names it.

/// Whether `value`, Debug text without white space or trailing commas, is the simplest.
pub fn is_simplest(target: &str, value: &str) -> bool {
    let words = value.split(|c: char| c != '-' && !c.is_ascii_digit());
    let mut numbers: Vec<i64> = words.filter_map(|word| word.parse().ok()).collect();
    numbers.sort();
    match target {
        "bound5" => value.contains("[-1]") && value.contains("[-32768]") && numbers.len() == 2,
        "calculator" => numbers == [0, 0, 0],
        "coupling" => value == "[1,0]",
        "deletion" => value == "([0,0],0)",
        "difference" => value == "(10,9)",
        "distinct" => numbers == [-1, 0, 1] || numbers == [0, 1, 2],
        "lengthlist" => value == "Counted([900])",
        "nested" => numbers == [0; 11] && !value.contains("],"),
        "record" => (value.strip_prefix(r#"Record{name:"",tags:[""#))
            .and_then(|rest| rest.strip_suffix(r#""],age:18}"#))
            .is_some_and(|tag| tag.chars().count() == 3),
        "reverse" => numbers == [0, 1],
        "twobugs" => numbers.len() == 16,
        "union" => {
            numbers.len() == 5 && numbers.iter().all(|n| n.abs() <= 4) && !value.contains("],")
        }
        _ => false,
    }
}

#[test]
fn a_near_miss_is_not_the_simplest() {
    assert!(is_simplest("union", "[[0,1,-1,2,-2]]"));
    assert!(!is_simplest("union", "[[0,1,-1,2],[-2]]"));
    assert!(!is_simplest("bound5", "[[-1,-32768],[],[],[],[]]"));
}
