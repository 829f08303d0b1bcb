//! The examples that end each page of `--help`. A test runs them, in this order.

pub const PINN: &str = r#"A whole problem file, heat.toml:
  equation = "u_t = 0.1*u_xx"
  domain = "x in (0, 1), t in (0, 1)"
  conditions = ["u = 0 on boundary", "u(x, 0) = sin(pi*x)"]

Examples:
  pinn solve heat.toml                          # train, check, and save in runs/heat
  pinn predict runs/heat --grid 50 --out u.csv  # get the values
  pinn help solve                               # more examples

Verdicts:
  proved     A rigorous bound on the error is within the tolerance
  plausible  No proof, but the estimated error is within the tolerance
  doubtful   Neither; the report says why, and what to try
  wrong      The error is shown to be above the tolerance

Exit status: 0 if every verdict is proved or plausible, or none was asked for;
3 if one is doubtful or wrong; 2 for bad input; 1 for any other failure."#;

pub const SOLVE: &str = "Examples:
  pinn solve heat.toml                          # save in a new folder under runs/
  pinn solve heat.toml --set tolerance=1e-6     # change any key of the file
  pinn solve heat.toml --seeds 3 --out study    # seeds 0, 1 and 2, side by side
  pinn solve heat.toml --seed 3 --out study     # one more, as in a cluster's job array
  pinn solve heat.toml --seeds 4 --out study --resume  # go on after Ctrl-C or a kill";

pub const CHECK: &str = "Examples:
  pinn check runs/heat                          # a saved run
  pinn check runs/heat --set tolerance=1e-2     # against another tolerance
  pinn check heat.toml --weights net.pt         # a network from PyTorch
  pinn check heat.toml --trial 'exp(-0.1*pi^2*t)*sin(pi*x)'

In PyTorch, torch.save(net.state_dict(), \"net.pt\") writes the weights. The network is taken
to have tanh and the bare coordinates as inputs, unless the problem's [network] says otherwise.";

pub const LOSS: &str = "Examples:
  pinn loss runs/heat                           # at the run's own training points
  pinn loss heat.toml --weights net.pt --json   # a network from PyTorch
  pinn loss heat.toml --trial 'sin(pi*x)' --set loss.holder_residual_weight=0.1";

pub const PREDICT: &str = "Examples:
  pinn predict runs/heat --grid 11                      # CSV on standard output
  pinn predict runs/heat --at u.csv --out u.npy         # for numpy.load
  pinn predict runs/heat --grid 100 --out u.vtu         # for ParaView
  pinn predict runs/heat --grid 11 --expr '-0.1*u_x' --expr residual";

pub const STATS: &str = "Examples:
  pinn stats study                              # all that was saved there
  pinn stats study --seeds 10                   # name those of seeds 0 to 9 that are missing
  pinn stats study --report study.html          # and a page with the pictures
  pinn stats study runs --json                  # a group for each problem and its settings";

pub const EXPLAIN: &str = "Examples:
  pinn explain heat.toml                        # nothing is trained or saved
  pinn explain heat.toml --set train.optimizer=adam";

pub const COMPLETIONS: &str = "Examples:
  pinn completions bash > ~/.local/share/bash-completion/completions/pinn
  pinn completions zsh > ~/.zfunc/_pinn
  pinn completions fish > ~/.config/fish/completions/pinn.fish";
