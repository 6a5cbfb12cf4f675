<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>weft-cli</artifactId>
  <name>Weft command</name>

  <dependencies>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-fabric-spi</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-rpc</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-sockets</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-fabric-stat</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-linux</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-soak</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-tool-support</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
    </dependency>

    <!-- Providers. Listing one here puts it in the image, the benchmarks and this module's tests. -->
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-provider-scm</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-provider-mpxy</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-provider-o2ib</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-provider-rsocket</artifactId>
      <scope>runtime</scope>
    </dependency>

    <!-- Devices, likewise. -->
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-device-shm</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-device-tcp</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-device-verbs</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
