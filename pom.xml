<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.weft</groupId>
  <artifactId>weft-parent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>Weft</name>
  <description>RDMA for Java, with no native build step.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <modules>
    <module>style</module>
    <module>modules/bom</module>
    <module>modules/base</module>
    <!-- Interfaces -->
    <module>modules/fabric.spi</module>
    <module>modules/device.spi</module>
    <!-- Devices -->
    <module>modules/device.sim</module>
    <module>modules/device.verbs</module>
    <module>modules/linux</module>
    <module>modules/device.shm</module>
    <module>modules/device.tcp</module>
    <!-- Providers -->
    <module>modules/provider.mpxy</module>
    <module>testing/mpxy.sim</module>
    <module>modules/provider.o2ib</module>
    <module>modules/provider.scm</module>
    <module>modules/provider.rsocket</module>
    <module>modules/provider.support</module>
    <!-- Libraries and suites -->
    <module>modules/agent</module>
    <module>modules/fabric.stat</module>
    <module>modules/conformance</module>
    <module>modules/rpc</module>
    <module>modules/micrometer</module>
    <module>modules/sockets</module>
    <!-- The command -->
    <module>modules/tool.support</module>
    <module>modules/soak</module>
    <module>modules/cli</module>
    <module>modules/image</module>
    <module>modules/bench</module>
    <!-- The examples -->
    <module>examples</module>
    <module>testing/api</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2026-01-01T00:00:00Z</project.build.outputTimestamp>
    <maven.compiler.release>25</maven.compiler.release>

    <!-- Off: foreign calls are our trade, and a qualified export may name a module built later. -->
    <lint.javac>-Xlint:all,-restricted,-module,-exports,-requires-automatic,-processing,-serial,-try</lint.javac>
    <lint.errorprone>-Xplugin:ErrorProne -XepExcludedPaths:.*/(generated|generated-sources)/.* -XepOpt:NullAway:AnnotatedPackages=dev.weft,weft -XepOpt:NullAway:UnannotatedSubPackages=.*[.]generated -XepOpt:NullAway:JSpecifyMode=true -Xep:AnnotateFormatMethod:OFF -Xep:EnumOrdinal:OFF -Xep:ThreadPriorityCheck:OFF -Xep:AddressSelection:OFF -Xep:ArrayRecordComponent:OFF</lint.errorprone>
    <lint.main>-Xep:NullAway:ERROR</lint.main>
    <lint.test>-Xep:NullAway:OFF -Xep:FutureReturnValueIgnored:OFF</lint.test>

    <!-- A module whose tests need more JVM options sets this. -->
    <test.jvm.options/>

    <!-- Whether `mvn install` passes a module over. The profile `published` clears it for every JPMS module. -->
    <weft.internal>true</weft.internal>
    <maven.install.skip>${weft.internal}</maven.install.skip>
    <maven.deploy.skip>${weft.internal}</maven.deploy.skip>
    <javadoc.subject>--module=weft.${project.file.parentFile.name}</javadoc.subject>

    <javac.archive>${maven.multiModuleProjectDirectory}/.mvn/lint.jsa</javac.archive>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-agent</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-base</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-bench</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-cli</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-conformance</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-device-shm</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-device-sim</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-device-spi</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-device-tcp</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-device-verbs</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-fabric-spi</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-fabric-stat</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-linux</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-micrometer</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-mpxy-sim</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-provider-mpxy</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-provider-o2ib</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-provider-rsocket</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-provider-scm</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-provider-support</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-rpc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-soak</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-sockets</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-tool-support</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.14.5</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>net.jqwik</groupId>
        <artifactId>jqwik</artifactId>
        <version>1.9.3</version>
      </dependency>
      <dependency>
        <groupId>org.assertj</groupId>
        <artifactId>assertj-core</artifactId>
        <version>3.27.7</version>
      </dependency>
      <dependency>
        <groupId>org.jspecify</groupId>
        <artifactId>jspecify</artifactId>
        <version>1.0.1</version>
      </dependency>
      <dependency>
        <groupId>info.picocli</groupId>
        <artifactId>picocli</artifactId>
        <version>4.7.7</version>
      </dependency>
      <dependency>
        <groupId>org.hdrhistogram</groupId>
        <artifactId>HdrHistogram</artifactId>
        <version>2.2.2</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <!-- Later versions cannot package a Java 25 module while Maven itself runs on 17. -->
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.1.0</version>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <plugin>
        <artifactId>maven-toolchains-plugin</artifactId>
        <version>3.3.0</version>
        <executions>
          <execution>
            <!-- Maven prints this id when no JDK matches; the plugin has no message to set. -->
            <id>Weft needs JDK 25: install it from https://adoptium.net, and set JAVA25_HOME if it is not found</id>
            <goals>
              <goal>select-jdk-toolchain</goal>
            </goals>
            <configuration>
              <version>[25,)</version>
              <!-- Also when Maven itself runs on 25: without a toolchain, programs come from the PATH. -->
              <useJdk>Never</useJdk>
            </configuration>
          </execution>
        </executions>
      </plugin>

      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
        <configuration>
          <fork>true</fork>
          <compilerArgs>
            <!-- The compiler lives for seconds, so start-up is most of its cost. -->
            <arg>-J-XX:TieredStopAtLevel=1</arg>
            <arg>-J-XX:+UseSerialGC</arg>
            <arg>-J-Xms256m</arg>
            <arg>-J-XX:+IgnoreUnrecognizedVMOptions</arg>
            <arg>-J-XX:+UseTransparentHugePages</arg>
            <!-- The first fork saves the classes that it loaded, and all later ones map them. -->
            <arg>-J-XX:+AutoCreateSharedArchive</arg>
            <arg>-J-XX:SharedArchiveFile=${javac.archive}</arg>
            <arg>-J-Xlog:disable</arg>
          </compilerArgs>
        </configuration>
        <executions>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <!-- Tests use the class path; the image's tests cover the module path. -->
              <useModulePath>false</useModulePath>
            </configuration>
          </execution>
        </executions>
      </plugin>

      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <useModulePath>false</useModulePath>
          <argLine>--enable-native-access=ALL-UNNAMED -XX:+UseSerialGC ${test.jvm.options}</argLine>
          <excludesFile>${maven.multiModuleProjectDirectory}/testing/long-tests.txt</excludesFile>
          <forkedProcessTimeoutInSeconds>600</forkedProcessTimeoutInSeconds>
          <properties>
            <configurationParameters>
              junit.jupiter.execution.timeout.default = 60s
              junit.jupiter.execution.timeout.threaddump.enabled = true
              jqwik.database = target/jqwik-database
              jqwik.reporting.onlyfailures = true
              jqwik.tries.default = 200
            </configurationParameters>
          </properties>
        </configuration>
      </plugin>

      <!-- One pass over the whole tree, which style/pom.xml starts on JDK 25. -->
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
        <inherited>false</inherited>
        <configuration>
          <java>
            <includes>
              <include>**/src/**/*.java</include>
            </includes>
            <excludes>
              <exclude>**/generated/**</exclude>
              <exclude>**/target/**</exclude>
            </excludes>
            <palantirJavaFormat/>
          </java>
        </configuration>
      </plugin>

      <!-- What only users need is made in the install phase, in this order, so that `mvn verify` does not pay for it. -->
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <!-- The tool itself documents exactly the packages that a module exports to everyone. -->
            <id>javadoc</id>
            <phase>install</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <skip>${weft.internal}</skip>
              <executable>javadoc</executable>
              <classpathScope>compile</classpathScope>
              <arguments>
                <argument>-J-XX:TieredStopAtLevel=1</argument>
                <argument>-J-XX:+UseSerialGC</argument>
                <argument>-J-XX:+AutoCreateSharedArchive</argument>
                <argument>-J-XX:SharedArchiveFile=${maven.multiModuleProjectDirectory}/.mvn/javadoc.jsa</argument>
                <argument>-J-Xlog:disable</argument>
                <argument>-quiet</argument>
                <argument>-notimestamp</argument>
                <argument>--no-fonts</argument>
                <!-- Our comments name parameters and results in their sentences, not in tags. -->
                <argument>-Xdoclint:all,-missing</argument>
                <argument>-Werror</argument>
                <argument>-d</argument>
                <argument>${project.build.directory}/javadoc</argument>
                <argument>--source-path=${project.build.sourceDirectory}</argument>
                <argument>--module-path</argument>
                <classpath/>
                <argument>${javadoc.subject}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <id>javadoc</id>
            <phase>install</phase>
            <goals>
              <goal>jar</goal>
            </goals>
            <configuration>
              <classifier>javadoc</classifier>
              <classesDirectory>${project.build.directory}/javadoc</classesDirectory>
              <skipIfEmpty>true</skipIfEmpty>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
        <version>3.3.1</version>
        <executions>
          <execution>
            <phase>install</phase>
            <goals>
              <goal>jar-no-fork</goal>
            </goals>
            <configuration>
              <skipSource>${weft.internal}</skipSource>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>flatten-maven-plugin</artifactId>
        <version>1.7.3</version>
        <executions>
          <execution>
            <!-- A published pom has no parent, no build and no test dependencies. -->
            <phase>install</phase>
            <goals>
              <goal>flatten</goal>
            </goals>
            <configuration>
              <skip>${weft.internal}</skip>
              <outputDirectory>${project.build.directory}</outputDirectory>
              <updatePomFile>true</updatePomFile>
              <pomElements>
                <name>resolve</name>
                <description>resolve</description>
              </pomElements>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <version>3.1.4</version>
        <executions>
          <execution>
            <id>default-install</id>
            <phase>none</phase>
          </execution>
          <execution>
            <id>after-the-others</id>
            <phase>install</phase>
            <goals>
              <goal>install</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>published</id>
      <activation>
        <file>
          <exists>${basedir}/src/main/java/module-info.java</exists>
        </file>
      </activation>
      <properties>
        <weft.internal>false</weft.internal>
      </properties>
    </profile>

    <!-- No lint, and a folder of its own, so that a later full build does not take its classes as checked. -->
    <profile>
      <id>quick</id>
      <activation>
        <property>
          <name>quick</name>
        </property>
      </activation>
      <properties>
        <javac.archive>${maven.multiModuleProjectDirectory}/.mvn/quick.jsa</javac.archive>
      </properties>
      <build>
        <directory>${project.basedir}/target/quick</directory>
      </build>
    </profile>

    <!-- Error Prone and NullAway, unless -Dquick is given. -->
    <profile>
      <id>lint</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.53.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
              <compilerArgs combine.children="append">
                <arg>-Werror</arg>
                <arg>${lint.javac}</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.api=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.file=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.main=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.model=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.parser=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.processing=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.tree=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.util=ALL-UNNAMED</arg>
                <arg>-J--add-opens=jdk.compiler/com.sun.tools.javac.code=ALL-UNNAMED</arg>
                <arg>-J--add-opens=jdk.compiler/com.sun.tools.javac.comp=ALL-UNNAMED</arg>
              </compilerArgs>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${lint.errorprone} ${lint.main}</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${lint.errorprone} ${lint.test}</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- Adds the checks that need verbs, on this machine's adapter or in the Soft-RoCE guest. -->
    <profile>
      <id>verbs</id>
      <modules>
        <module>testing/checks</module>
      </modules>
    </profile>

    <!-- Adds the races under jcstress. -->
    <profile>
      <id>stress</id>
      <modules>
        <module>testing/stress</module>
      </modules>
    </profile>

    <!-- Adds Netty, gRPC, Jetty, H2 and Kafka under `weft run`. -->
    <profile>
      <id>dropin</id>
      <modules>
        <module>testing/dropin</module>
      </modules>
    </profile>

    <!-- Adds the fuzz targets, which testing/fuzz/run builds and runs. -->
    <profile>
      <id>fuzz</id>
      <modules>
        <module>testing/fuzz</module>
      </modules>
    </profile>
  </profiles>
</project>
