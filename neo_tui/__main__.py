from neo_tui.cli import main

main()
