from polish_bank_api.cli import main

if __name__ == "__main__":
    main(prog_name="polish-bank")
