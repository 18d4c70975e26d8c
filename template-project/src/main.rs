//! Solves `specs/heat.exa`, prints how the solve converges and how far the answer is from the exact one, and draws it.

use std::ops::ControlFlow;

exa_rt::include_spec!(heat);

fn main() -> Result<(), exa_rt::Error> {
    let mut block = heat::Heat::new([250, 120, 100])?;
    block.set_transfer(5.0);

    let report = block.solve_with(|progress| {
        println!("iteration {:2}: residual {:.2e}", progress.iteration, progress.residual);
        ControlFlow::Continue(())
    })?;
    println!("{report}");
    println!("largest error: {:.2e}", block.largest_error()?);

    exa_rt::file::write("temperature.png", block.temperature())?;
    println!("wrote the middle slice to temperature.png");
    Ok(())
}
