// Runs inside each node once it has booted, and answers the few questions that AMQP cannot.
//
// The management API serves samples that are seconds old, and rabbitmqctl starts a virtual machine for each call.
// This asks the queue processes themselves, as rabbitmqctl does, in about a millisecond. It takes a fixed set of
// commands, never code: one JSON array on a line, answered with one JSON object. inspector.ts is its client.

export const INSPECTOR_READY = 'ackproof inspector listening';

export const INSPECTOR_SCRIPT = String.raw`
VHost = <<"/">>.
User = <<"ackproof">>.
NameOf = fun({resource, _, _, Name}) -> Name end.

%% A queue's argument, or else its policy's key.
Setting = fun(Q, Key) ->
  case rabbit_misc:table_lookup(amqqueue:get_arguments(Q), <<"x-", Key/binary>>) of
    {_, Value} -> Value;
    undefined -> case rabbit_policy:get(Key, Q) of undefined -> null; Value -> Value end
  end
end.

%% The queues that an exchange can route to, also by way of other exchanges. The key is null where it is not known.
Reached = fun Reached(X, Key, Seen) ->
  case not lists:member(X, Seen) andalso rabbit_exchange:lookup(X) of
    {ok, Found} ->
      AnyKey = Key =:= null orelse element(3, Found) =/= direct,
      Next = [To || {binding, _, Bound, To, _} <- rabbit_binding:list_for_source(X), AnyKey orelse Bound =:= Key],
      [Queue || {resource, _, queue, Queue} <- Next] ++
        [Queue || {resource, _, exchange, _} = To <- Next, Queue <- Reached(To, Key, [X | Seen])];
    _ -> []
  end
end.

%% Without a key of the queue's, a message keeps its own. One that came through an exchange may name any queue.
DeadLettersTo = fun(Q) ->
  case {Setting(Q, <<"dead-letter-exchange">>), Setting(Q, <<"dead-letter-routing-key">>)} of
    {null, _} -> [];
    {<<>>, null} ->
      Bound = [X || {binding, X, _, _, _} <- rabbit_binding:list_for_destination(amqqueue:get_name(Q)), NameOf(X) =/= <<>>],
      [NameOf(Name) || Bound =/= [], Name <- rabbit_amqqueue:list_names(VHost)];
    {<<>>, Key} -> [Key];
    {Exchange, Key} -> Reached(rabbit_misc:r(VHost, exchange, Exchange), Key, [])
  end
end.

%% For a quorum queue, rabbit_amqqueue:info gives sampled counts, so its leader is asked.
Counts = fun(Q) ->
  case amqqueue:get_type(Q) of
    rabbit_quorum_queue ->
      {ok, _, {_, Node} = Leader} = ra:members(amqqueue:get_pid(Q), 2000),
      {ok, #{machine := Machine}, _} = ra:member_overview(Leader, 2000),
      #{num_messages := All, num_ready_messages := Ready} = Machine,
      #{ready => Ready, unacked => All - Ready, leader => Node};
    rabbit_classic_queue ->
      [{_, Ready}, {_, Unacked}] = rabbit_amqqueue:info(Q, [messages_ready, messages_unacknowledged]),
      true = is_integer(Ready),
      #{ready => Ready, unacked => Unacked, leader => node(amqqueue:get_pid(Q))}
  end
end.

Describe = fun(Q) ->
  (Counts(Q))#{
    name => NameOf(amqqueue:get_name(Q)),
    exclusive => is_pid(amqqueue:get_exclusive_owner(Q)),
    ttlMs => Setting(Q, <<"message-ttl">>),
    deadLettersTo => DeadLettersTo(Q)}
end.

Text = fun(Format, Values) -> unicode:characters_to_binary(io_lib:format(Format, Values)) end.

DescribeUnlessGone = fun(Q) ->
  Name = amqqueue:get_name(Q),
  try [Describe(Q)]
  catch _:Reason ->
    case rabbit_amqqueue:exists(Name) of
      true -> throw(Text("the queue ~ts does not answer (~0tP)", [NameOf(Name), Reason, 6]));
      false -> []
    end
  end
end.

HasMemoryAlarm = fun() -> lists:keymember({resource_limit, memory, node()}, 1, rabbit_alarm:get_alarms()) end.

Answer = fun
  ([<<"queues">>, Names]) ->
    Wanted = [Q || Q <- rabbit_amqqueue:list(VHost), amqqueue:get_type(Q) =/= rabbit_stream_queue,
                   Names =:= null orelse lists:member(NameOf(amqqueue:get_name(Q)), Names)],
    lists:flatmap(DescribeUnlessGone, Wanted);
  ([<<"names">>]) ->
    #{queues => [NameOf(amqqueue:get_name(Q)) || Q <- rabbit_amqqueue:list(VHost),
                                                 not is_pid(amqqueue:get_exclusive_owner(Q))],
      exchanges => [NameOf(element(2, X)) || X <- rabbit_exchange:list(VHost)]};
  ([<<"flush">>]) ->
    %% Each process works through its mailbox in order, so an answer shows that it has passed on what came before.
    Received = fun() -> [Bytes || Reader <- rabbit_networking:local_connections(),
                                  [{recv_oct, Bytes}] <- [catch rabbit_reader:info(Reader, [recv_oct])]] end,
    Before = Received(),
    Received(),
    [catch rabbit_channel:flush(Channel) || Channel <- rabbit_channel:list_local()],
    %% Ra saves the name of a new quorum queue half a second late, and a node killed before that never recovers the
    %% queue. A trial's queues are that young, and nobody's real ones are.
    [dets:sync(Table) || Table <- dets:all(), filename:basename(dets:info(Table, filename)) =:= "names.dets"],
    Before;
  ([<<"set-policy">>, Name, Pattern, Definition, Priority]) ->
    case rabbit_policy:set(VHost, Name, Pattern, maps:to_list(Definition), Priority, <<"queues">>, User) of
      ok -> null;
      {error_string, Why} -> throw(Text("~ts", [Why]))
    end;
  ([<<"clear-policy">>, Name]) ->
    rabbit_policy:delete(VHost, Name, User),
    null;
  ([<<"memory-alarm">>, Raised]) ->
    Configured = persistent_term:get(ackproof_watermark, vm_memory_monitor:get_vm_memory_high_watermark()),
    persistent_term:put(ackproof_watermark, Configured),
    vm_memory_monitor:set_vm_memory_high_watermark(case Raised of true -> 0; false -> Configured end),
    HasMemoryAlarm();
  ([<<"close-blocked">>]) ->
    [rabbit_networking:close_connection(Reader, "blocked") || Reader <- rabbit_networking:local_connections(),
                                                              [{state, blocked}] <- [catch rabbit_reader:info(Reader, [state])]],
    HasMemoryAlarm();
  ([<<"running-nodes">>]) ->
    true = rabbit:is_serving(),
    length(rabbit_nodes:list_serving())
end.

Serve = fun(Socket) ->
  {ok, Line} = gen_tcp:recv(Socket, 0, 10000),
  Reply = try #{value => Answer(rabbit_json:decode(Line))}
          catch throw:Why when is_binary(Why) -> #{error => Why};
                _:Reason -> #{error => Text("~0tp", [Reason])}
          end,
  gen_tcp:send(Socket, rabbit_json:encode(Reply)),
  gen_tcp:close(Socket)
end.

Accept = fun Accept(Listener) ->
  {ok, Socket} = gen_tcp:accept(Listener),
  spawn(fun() -> Accept(Listener) end),
  catch Serve(Socket)
end.

spawn(fun() ->
  {ok, Ip} = inet:parse_address(os:getenv("ACKPROOF_INSPECTOR_HOST")),
  Options = [binary, {ip, Ip}, {packet, line}, {buffer, 262144}, {backlog, 128}, {active, false}, {reuseaddr, true}],
  {ok, Listener} = gen_tcp:listen(list_to_integer(os:getenv("ACKPROOF_INSPECTOR_PORT")), Options),
  spawn(fun() -> Accept(Listener) end),
  io:format("${INSPECTOR_READY}~n"),
  timer:sleep(infinity)
end).
`;
