from ctcore.cli import main

raise SystemExit(main())
