from gazetteer.cli.main import main

main()
