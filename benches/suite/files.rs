//! Reading and writing large files, beside bgolly.

use anyhow::Result;

use crate::measure::{Bench, heading};

pub fn peers(bench: &Bench) -> Result<()> {
    heading("file | MB | read, s | times bgolly | read and write, s | times bgolly | peak MB | bgolly's");
    for (extension, algorithms) in [("rle", &["QuickLife", "HashLife"][..]), ("mc", &["HashLife"])] {
        for size in ["3000x3000", "9487x9487"] {
            let file = format!("soup.{extension}");
            bench.once(&format!("ducklife jump --soup {size} --seed 9 -o {file}"))?;
            let bytes = std::fs::metadata(bench.path(&file))?.len();
            print!("| {size} soup, .{extension} | {:.1} |", bytes as f64 / 1e6);
            for output in [String::new(), format!("-o copy.{extension}")] {
                let ours = bench.best(&format!("exec ducklife jump {file} {output}"))?;
                let golly =
                    |algorithm| bench.best(&format!("exec bgolly -q -q -M 8000 -a {algorithm} -m 0 {output} {file}"));
                let mut peers = algorithms.iter().map(golly).collect::<Result<Vec<_>>>()?;
                peers.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
                print!(" {:.3} | {:.1}x |", ours.seconds, peers[0].seconds / ours.seconds);
                if !output.is_empty() {
                    println!(" {:.0} | {:.0} |", ours.megabytes, peers[0].megabytes);
                }
            }
        }
    }
    Ok(())
}
