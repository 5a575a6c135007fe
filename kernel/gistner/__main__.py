from gistner.cli import main

main()
