<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>weft-provider-rsocket</artifactId>
  <name>Weft rsocket provider</name>

  <dependencies>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-base</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-provider-support</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-device-sim</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
