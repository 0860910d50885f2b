<Configuration status="error" shutdownHook="disable">
  <Appenders>
    <Console name="console" target="SYSTEM_OUT">
      <PatternLayout pattern="%d{HH:mm:ss.SSS} %p [%t] %c{1} - %m%n%ex" alwaysWriteExceptions="false"/>
    </Console>
  </Appenders>
  <Loggers>
    <Root level="warn">
      <AppenderRef ref="console"/>
    </Root>
    <Logger name="org.apache.hugegraph" level="info"/>
    <Logger name="com.alipay.sofa.jraft.core" level="info"/>
    <!-- Both log errors on every healthy Store. -->
    <Logger name="org.apache.hugegraph.store.util.Version" level="off"/>
    <Logger name="org.apache.hugegraph.store.util.IpUtil" level="off"/>
  </Loggers>
</Configuration>
