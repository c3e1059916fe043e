from answerpick.cli import main

main()
