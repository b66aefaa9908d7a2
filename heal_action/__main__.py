from heal_action.cli import main

raise SystemExit(main())
