from asrhmm.cli import main

main()
