//! A small vector engine on breakeven's scorer, and an audit of the scorer's policy.

#[cfg(feature = "gpu")]
pub mod audit;

use std::path::Path;

use anyhow::{Result, ensure};
use breakeven::data::{Array, generate};
use breakeven::scorer::{Neighbours, Options, Request, Scorer};
use rand::RngExt;

/// As `suites/vectors.toml` measures.
const DIM: usize = 128;
const K: usize = 10;

fn embeddings(rows: usize, seed: u64) -> Array {
    generate::random(rows * DIM, seed, |rng| rng.random::<f32>()).into_rows(DIM)
}

/// Serves four clients at once from one scorer, and says where each call ran.
pub fn serve(policy: &Path, documents: usize) -> Result<Vec<String>> {
    ensure!(documents >= 256, "the clients need 256 documents");
    let vectors = embeddings(documents, 1);
    // Each query is a document, so its nearest neighbour is known.
    let queries = vectors.cast::<f32>()[..256 * DIM].to_vec();
    let shortlist: Vec<u32> = (0..documents as u32).step_by(20).collect();
    let scorer = &Scorer::new(vectors, Options::default().policy(policy))?;

    let batch = |count: usize| Request::nearest(&queries[..count * DIM], K);
    let requests = [
        ("1 query", batch(1)),
        ("16 queries", batch(16)),
        ("256 queries", batch(256)),
        ("1 query on a shortlist", batch(1).among(&shortlist)),
    ];
    std::thread::scope(|scope| {
        let clients = requests.map(|(name, request)| {
            scope.spawn(move || {
                let found = scorer.search(request)?;
                ensure!(finds_itself(&found), "{name}: a document is not its own nearest");
                Ok(format!("{name} ran on the {}: {}", found.side, found.reason))
            })
        });
        clients.into_iter().map(|client| client.join().expect("a client panicked")).collect()
    })
}

fn finds_itself(found: &Neighbours) -> bool {
    (0..found.rows.len() / K).all(|query| found.of(query).next() == Some((query as u32, 0.0)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn without_a_policy_the_cpu_serves() {
        let lines = super::serve("no such policy.json".as_ref(), 300).unwrap();
        assert_eq!(lines.len(), 4);
        assert!(lines.iter().all(|line| line.contains("cpu: the policy is unusable")), "{lines:?}");
    }
}
