<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>weft-style</artifactId>
  <packaging>pom</packaging>
  <name>Weft style check</name>
  <description>
    Spotless parses with the JDK that Maven runs on, which may be too old for our syntax. So this
    starts a second Maven on the toolchain's JDK, once for the whole tree and beside the other work.
  </description>

  <properties>
    <format>check</format>
    <quick>false</quick>
  </properties>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>to reformat, run mvn -pl style validate -Dformat=apply</id>
            <phase>validate</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <skip>${quick}</skip>
              <executable>java</executable>
              <workingDirectory>${project.basedir}/..</workingDirectory>
              <arguments>
                <argument>-XX:TieredStopAtLevel=1</argument>
                <argument>-XX:+UseSerialGC</argument>
                <argument>--enable-native-access=ALL-UNNAMED</argument>
                <argument>--sun-misc-unsafe-memory-access=allow</argument>
                <argument>--class-path=${maven.home}/boot/*</argument>
                <argument>-Dclassworlds.conf=${maven.home}/bin/m2.conf</argument>
                <argument>-Dmaven.home=${maven.home}</argument>
                <argument>-Dmaven.multiModuleProjectDirectory=${project.basedir}/..</argument>
                <argument>-Dmaven.repo.local=${settings.localRepository}</argument>
                <argument>org.codehaus.plexus.classworlds.launcher.Launcher</argument>
                <argument>--batch-mode</argument>
                <argument>--quiet</argument>
                <argument>--non-recursive</argument>
                <argument>spotless:${format}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
