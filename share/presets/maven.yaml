description: Downloads from Maven Central and Google's Maven repository
downloads:
  - repo.maven.apache.org
  - repo1.maven.org
  - maven.google.com
redirects:
  - dl.google.com/dl/android/maven2/**
  - dl.google.com/android/maven2/**
