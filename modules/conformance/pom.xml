<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>weft-conformance</artifactId>
  <name>Weft conformance suites</name>

  <properties>
    <!-- Named, so that one that is broken or missing fails the build. testing/checks/run covers verbs. -->
    <weft.conformance.device>shm</weft.conformance.device>
    <!-- The CI step "long-tests" adds tcp and the simulator, at full effort. -->
    <weft.conformance.effort>25</weft.conformance.effort>
    <weft.conformance.provider>rsocket,scm,o2ib,mpxy</weft.conformance.provider>
    <!-- At the usual thresholds, a third of the suites' time goes to optimising set-up code. The data paths still get there. -->
    <test.jvm.options>-Dweft.conformance.device=${weft.conformance.device} -Dweft.conformance.provider=${weft.conformance.provider} -Dweft.conformance.effort=${weft.conformance.effort} -Xms512m -XX:+IgnoreUnrecognizedVMOptions -XX:+UseTransparentHugePages -XX:Tier4InvocationThreshold=75000 -XX:Tier4MinInvocationThreshold=9000 -XX:Tier4CompileThreshold=225000 -XX:Tier4BackEdgeThreshold=600000</test.jvm.options>
    <!-- The build ends with this module, so the other classes run beside the long FabricTest. -->
    <forkCount>2</forkCount>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-fabric-spi</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-device-sim</artifactId>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>compile</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <scope>compile</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <scope>compile</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <scope>compile</scope>
    </dependency>

    <!-- Under test: every device and provider. -->
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-device-shm</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-device-tcp</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-device-verbs</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-provider-mpxy</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-mpxy-sim</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-provider-o2ib</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-provider-rsocket</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-provider-scm</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
