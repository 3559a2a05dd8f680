description: Downloads of Gradle and its plugins, and from Maven Central and Google's Maven repository
downloads:
  - services.gradle.org
  - downloads.gradle.org
  - plugins.gradle.org
  - plugins-artifacts.gradle.org
  - repo.maven.apache.org
  - repo1.maven.org
  - maven.google.com
redirects:
  - dl.google.com/dl/android/maven2/**
  - dl.google.com/android/maven2/**
  # Gradle itself. The number is GitHub's id of that repository.
  - github.com/gradle/gradle-distributions/releases/download/**
  - release-assets.githubusercontent.com/github-production-release-asset/696192900/**
