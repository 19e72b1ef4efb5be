from bloodmark.cli import main

main()
