<?xml version="1.0" encoding="UTF-8"?>
<!-- Spark without SQL. It is no module of the build: testing/dropin/namespace.sh only asks it for its jars. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.weft</groupId>
  <artifactId>weft-dropin-spark</artifactId>
  <version>0</version>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_2.13</artifactId>
      <version>4.2.0</version>
      <exclusions>
        <!-- It is 70 MB, and only the history server uses it. -->
        <exclusion>
          <groupId>org.rocksdb</groupId>
          <artifactId>rocksdbjni</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
