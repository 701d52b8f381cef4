//! A rule's measures.

/// The supports that a rule's measures come from.
#[derive(Clone, Copy)]
pub struct Supports {
    pub rule: u64,
    pub antecedent: u64,
    pub consequent: u64,
    pub total: u64,
}

#[inline]
pub fn confidence(rule: u64, antecedent: u64) -> f64 {
    rule as i64 as f64 / antecedent as i64 as f64
}

/// Each measure divides once, so it is the nearest float as long as the products are exact.
impl Supports {
    #[inline]
    fn floats(self) -> [f64; 4] {
        [self.rule, self.antecedent, self.consequent, self.total].map(|count| count as i64 as f64)
    }

    #[inline]
    pub fn lift(self) -> f64 {
        let [rule, antecedent, consequent, total] = self.floats();
        rule * total / (antecedent * consequent)
    }

    #[inline]
    pub fn leverage(self) -> f64 {
        let [rule, antecedent, consequent, total] = self.floats();
        (rule * total - antecedent * consequent) / (total * total)
    }

    #[inline]
    pub fn conviction(self) -> f64 {
        let [_, antecedent, _, total] = self.floats();
        let [exceptions, others] = [self.antecedent - self.rule, self.total - self.consequent]
            .map(|count| count as i64 as f64);
        if exceptions == 0.0 { f64::INFINITY } else { others * antecedent / (exceptions * total) }
    }
}
