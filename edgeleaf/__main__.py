from edgeleaf.cli.main import main

main()
