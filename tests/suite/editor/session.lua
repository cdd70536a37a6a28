-- What a user does in Neovim with the lock of mod.rs. It exits with 1 unless each step has its effect.

-- The text that Neovim draws beside a line, which counts from 1.
local function beside(line)
  local texts = {}
  for _, namespace in pairs(vim.diagnostic.get_namespaces()) do
    local drawn = namespace.user_data.virt_text_ns
    local marks = drawn and vim.api.nvim_buf_get_extmarks(0, drawn, { line - 1, 0 }, { line - 1, -1 }, { details = true })
    for _, mark in ipairs(marks or {}) do
      for _, chunk in ipairs(mark[4].virt_text) do
        table.insert(texts, chunk[1])
      end
    end
  end
  return table.concat(texts)
end

local function wait_for(what, is_there)
  assert(vim.wait(120000, is_there, 5), what .. " did not come: " .. vim.inspect(vim.diagnostic.get(0)))
end

local function wait_beside(line, text)
  wait_for(text, function() return beside(line):find(text, 1, true) ~= nil end)
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.api.nvim_replace_termcodes(keys, true, false, true), "mx", false)
end

local function session()
  wait_beside(8, "mutex: proved for every N")

  vim.cmd("5s/owner = none/ownr = none/ | 6s/:= none/:=/")
  wait_beside(5, "unknown name `ownr`")
  wait_beside(6, "expected")
  assert(beside(8) == "", "a file with errors has a verdict")

  vim.cmd("5s/ownr = none/true/ | 6s/:=/:= none/")
  wait_beside(8, "mutex: violated in 2 steps, with N = 2")
  vim.cmd("5s/true/owner = none/")
  wait_beside(8, "mutex: proved for every N")

  press("8G0fbgd")
  wait_for("the jump", function() return vim.deep_equal(vim.api.nvim_win_get_cursor(0), { 4, 13 }) end)

  press("1G0wK")
  wait_for("the hover", function() return #vim.api.nvim_list_wins() == 2 end)
  local shown = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.api.nvim_list_wins()[2]), 0, -1, true)
  assert(table.concat(shown):find("a process from 1 to", 1, true), table.concat(shown))

  -- On a slow machine the lemmas may come with a later attempt than the proof.
  local has_chosen = false
  vim.ui.select = function(actions, _, choose)
    choose(not has_chosen and actions[1] or nil, 1)
    has_chosen = true
  end
  for _ = 1, 100 do
    press("8Ggra")
    if vim.wait(1000, function() return has_chosen end, 5) then break end
  end
  wait_beside(10, "inferred_1: proved for every N")
  vim.cmd("write")
end

local has_passed, failure = pcall(session)
io.stderr:write(failure or "")
vim.cmd(has_passed and "quitall!" or "cquit")
