description: Downloads of models and data sets from Hugging Face, also by git
downloads:
  - huggingface.co
  - hf.co
  - "*.xethub.hf.co"
  - "*.xethub-eu.hf.co"
  - "*.cdn.hf.co"
  - cdn-lfs.hf.co
  - cdn-lfs-us-1.hf.co
  - cdn-lfs-eu-1.hf.co
hosts:
  # Looks files up. With one name less, the pattern would cover a repository called "paths-info".
  - POST huggingface.co/api/models/*/*/paths-info/**
  - POST huggingface.co/api/datasets/*/*/paths-info/**
  - POST huggingface.co/api/spaces/*/*/paths-info/**
  - READ huggingface.co/*/*/git-upload-pack
  - READ huggingface.co/*/*/info/lfs/objects/batch
  - READ huggingface.co/datasets/*/*/git-upload-pack
  - READ huggingface.co/datasets/*/*/info/lfs/objects/batch
  - READ huggingface.co/spaces/*/*/git-upload-pack
  - READ huggingface.co/spaces/*/*/info/lfs/objects/batch
