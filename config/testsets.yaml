# Where named test sets come from. Any other name is looked up in sacreBLEU, which ends at WMT24.
wmt25: https://raw.githubusercontent.com/wmt-conference/wmt25-general-mt/main/data/wmt25-genmt.jsonl
flores200: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz
ntrex: https://raw.githubusercontent.com/MicrosoftTranslator/NTREX/main
